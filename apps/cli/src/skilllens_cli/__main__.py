from . import main

# A local cluster's workers import this module again.
if __name__ == "__main__":
    raise SystemExit(main())
