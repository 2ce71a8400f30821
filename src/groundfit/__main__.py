from groundfit.main import main

main()
