from srpl.cli.main import main

main()
