"""Words that mark a secret as invented. No real one has them, so no rule may hang on one."""

import re

MARKER = re.compile(r"(?i)fake|dummy|example|placeholder|bogus|sample|canary|synthetic|test|mock")
REAL_IN_A_PREFIX = ("test", "mock")  # as in sk_test_
MARKER_NEARBY = re.compile(r"(?i)fake|dummy")  # "example" is a usual part of host names
