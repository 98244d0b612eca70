"""Whether a run passes, and every reason why not."""
