CASES_OF = {}
