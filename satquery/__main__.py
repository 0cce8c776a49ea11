from satquery.cli import main

main()
