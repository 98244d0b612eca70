"""The main job on a small real model: `just test-real-model`."""
