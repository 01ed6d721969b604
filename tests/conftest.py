import signal

# A shell starts a job in the background with Ctrl-C ignored, and tests send it to themselves and their children.
signal.signal(signal.SIGINT, signal.default_int_handler)
