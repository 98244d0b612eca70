"""Where a trial runs, and what is run there beside the agent."""
