"""From a suite and its settings to the trials of a run, checked before anything is spent."""
