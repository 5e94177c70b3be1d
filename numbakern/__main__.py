from numbakern.cli import main

main(prog_name="numbakern")
