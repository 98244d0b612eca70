"""How often the verdicts are right, by seeded simulation: `just calibrate`."""
