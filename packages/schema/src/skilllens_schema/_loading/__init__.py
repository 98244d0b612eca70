"""From paths on disk to skills and their cases."""
