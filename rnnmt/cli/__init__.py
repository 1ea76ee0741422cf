"""The command line: options in, one library call, printing. Only this package prints or exits."""
