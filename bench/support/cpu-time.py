"""Usage: cpu-time.py FILE COMMAND... Runs the command, and writes the CPU seconds of all its processes to FILE.

A sandbox's first process outlives the one that started it, so `time` misses all the work inside. This adopts it.
"""
import ctypes, os, resource, subprocess, sys

PR_SET_CHILD_SUBREAPER = 36
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
command = subprocess.Popen(sys.argv[2:])
pid = 0
while pid != command.pid:
    pid, status = os.wait()
used = resource.getrusage(resource.RUSAGE_CHILDREN)
with open(sys.argv[1], "w") as file:
    file.write(str(used.ru_utime + used.ru_stime))
sys.exit(os.waitstatus_to_exitcode(status))
