from tarry_cli.main import main

main()
