from hm_envs.cli import main

main()
