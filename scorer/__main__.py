from scorer.commands.startup import run_program


def main() -> None:
    run_program("scorer.commands.main", "sigscore")


if __name__ == "__main__":
    main()
