from rnnmt.cli.main import main

main()
