collect_ignore = ["fuzz_readers.py"]  # run by hand: see its docstring
