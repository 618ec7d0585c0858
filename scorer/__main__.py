from scorer.runtime.startup import run_program


def main() -> None:
    run_program("scorer.commands", "sigscore")


if __name__ == "__main__":
    main()
