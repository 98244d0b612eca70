"""The open run, and the executors that get its trials run."""
