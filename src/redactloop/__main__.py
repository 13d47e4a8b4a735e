from redactloop.cli.app import main

main()
