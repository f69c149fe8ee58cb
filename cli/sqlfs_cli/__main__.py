from sqlfs_cli.main import main

main()
