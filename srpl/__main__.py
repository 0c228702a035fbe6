from srpl.cli import main

main()
