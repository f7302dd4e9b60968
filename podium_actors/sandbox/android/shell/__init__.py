"""The phone's shell: POSIX quoting, expansion, lists and redirection, without control flow."""
