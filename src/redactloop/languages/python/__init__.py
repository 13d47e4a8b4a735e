"""Python, as a `Language`."""

from redactloop.languages.python.callables import offers as offers
from redactloop.languages.python.interpreter import with_python as with_python
from redactloop.languages.python.layout import complete_copy as complete_copy
from redactloop.languages.python.layout import loose_files as loose_files
from redactloop.languages.python.layout import needed_files as needed_files
from redactloop.languages.python.layout import project_folder as project_folder
from redactloop.languages.python.layout import tests_of as tests_of
from redactloop.languages.python.layout import with_test_places as with_test_places
from redactloop.languages.python.purity import impurities as impurities
from redactloop.languages.python.running import toolchain as toolchain
from redactloop.languages.python.switches import list_options as list_options
from redactloop.languages.python.switches import switches as switches
from redactloop.languages.python.syntax import bare_code as bare_code
from redactloop.languages.python.syntax import encoding as encoding
from redactloop.languages.python.syntax import literals as literals

NAME = "python"
