"""What to do with an open run. Each workflow is a plain async function of one."""
