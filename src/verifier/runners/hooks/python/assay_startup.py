"""Hooks unittest once something imports it, so that other Python processes pay nothing."""

import sys


def install(unittest):
    import assay_unittest

    assay_unittest.install(unittest)


class UnittestFinder:
    def find_spec(self, name, path=None, target=None):
        if name != "unittest":
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def exec_module(module):
                execute(module)
                if hasattr(module, "TestLoader"):
                    install(module)

            spec.loader.exec_module = exec_module
        return spec


if "unittest" in sys.modules:
    install(sys.modules["unittest"])
else:
    sys.meta_path.insert(0, UnittestFinder())
