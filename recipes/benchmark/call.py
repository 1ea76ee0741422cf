"""Print the median milliseconds for one sentence in a running process: call.py MODEL SOURCE"""

import sys

from measure import median_call

from rnnmt import Translator

translator = Translator.load(sys.argv[1])
print(median_call(lambda line: translator.translate([line]), sys.argv[2]))
