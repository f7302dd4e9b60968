"""How Android's Java commands fail."""

from podium_actors.sandbox.arguments import ProgramError


def stack_trace(exception: str, *frames: str) -> str:
    return "\n\tat ".join([exception, *frames])


def thrown(command: str, exception: str) -> ProgramError:
    trace = stack_trace(
        f"java.lang.{exception}",
        "com.android.modules.utils.BasicShellCommandHandler.exec(BasicShellCommandHandler.java:97)",
        "android.os.ShellCommand.exec(ShellCommand.java:38)",
        "android.os.Binder.shellCommand(Binder.java:1230)",
    )
    return ProgramError(f"\nException occurred while executing '{command}':\n{trace}", 255)


def bad_argument(command: str, message: str) -> ProgramError:
    return thrown(command, f"IllegalArgumentException: {message}")
