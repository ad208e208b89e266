"""Finds what went wrong under the errors that libraries wrap around it."""


def first_cause(error: BaseException) -> BaseException:
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    return error
