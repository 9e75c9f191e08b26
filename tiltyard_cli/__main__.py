from tiltyard_cli.main import main

main(prog_name="tiltyard")
