from scorer.commands import run_program


def main() -> None:
    run_program("sigfmt.commands", "sigfmt")


if __name__ == "__main__":
    main()
