"""The runners that `--runner` names: how each lists a suite, and runs it apart from the commit's settings."""
