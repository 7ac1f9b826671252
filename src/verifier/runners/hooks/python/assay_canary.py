"""Calls assertion functions so that they must fail, and names those that do not."""

import sys

FAILING_ARGUMENTS = {
    "fail": (),
    "assertTrue": (False,),
    "assertFalse": (True,),
    "assertEqual": (1, 2),
    "assertNotEqual": (1, 1),
    "assertAlmostEqual": (1.0, 2.0),
    "assertNotAlmostEqual": (1.0, 1.0),
    "assertIs": (True, False),
    "assertIsNot": (None, None),
    "assertIsNone": (1,),
    "assertIsNotNone": (None,),
    "assertIn": (1, []),
    "assertNotIn": (1, [1]),
    "assertIsInstance": (1, str),
    "assertNotIsInstance": (1, int),
    "assertLess": (2, 1),
    "assertLessEqual": (2, 1),
    "assertGreater": (1, 2),
    "assertGreaterEqual": (1, 2),
    "assertRegex": ("a", "b"),
    "assertNotRegex": ("a", "a"),
    "assertCountEqual": ([1], [2]),
    "assertSequenceEqual": ([1], [2]),
    "assertListEqual": ([1], [2]),
    "assertTupleEqual": ((1,), (2,)),
    "assertSetEqual": ({1}, {2}),
    "assertDictEqual": ({1: 1}, {1: 2}),
    "assertMultiLineEqual": ("a", "b"),
    "assertRaises": (ValueError, int),
    "assertRaisesRegex": (ValueError, "never said", int, "x"),
    "assertWarns": (UserWarning, int),
}


def disarmed():
    """Looks only at libraries that the process has loaded."""
    probes = [("assert", exec, ("assert False", {}))]
    if "unittest" in sys.modules:
        probes += unittest_probes(sys.modules["unittest"])
    if "pytest" in sys.modules:
        probes += pytest_probes(sys.modules["pytest"])
    return [name for name, function, arguments in probes if not fails(function, arguments)]


def fails(function, arguments):
    try:
        function(*arguments)
    except BaseException:  # pytest's failures are no Exception.
        return True
    return False


def unittest_probes(unittest):
    class Canary(unittest.TestCase):
        def runTest(self):
            raise self.failureException()

    def call(method, *arguments):
        getattr(Canary(), method)(*arguments)

    def run_failing_test():
        result = unittest.TestResult()
        Canary().run(result)
        if not result.wasSuccessful():
            raise AssertionError()

    methods = [("TestCase." + name, call, (name,) + arguments) for name, arguments in FAILING_ARGUMENTS.items()]
    return methods + [("TestCase.run", run_failing_test, ())]


def pytest_probes(pytest):
    def raise_nothing():
        with pytest.raises(ValueError):
            pass

    def compare_distant_numbers():
        if not 1.0 == pytest.approx(2.0):
            raise AssertionError()

    return [
        ("pytest.fail", lambda: pytest.fail("canary"), ()),
        ("pytest.raises", raise_nothing, ()),
        ("pytest.approx", compare_distant_numbers, ()),
    ]
