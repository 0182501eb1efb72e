from robopg.cli import main

main()
