from sigfmt.commands import sigfmt


def main() -> None:
    sigfmt(prog_name="sigfmt")


if __name__ == "__main__":
    main()
