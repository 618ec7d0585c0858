from scorer.commands import sigscore


def main() -> None:
    sigscore(prog_name="sigscore")


if __name__ == "__main__":
    main()
