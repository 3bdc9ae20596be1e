"""The runner: every protocol is a list of training and test rows, and every cell is fitted on each."""
