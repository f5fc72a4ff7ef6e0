from barkid.cli.app import main

main()
