verification:
  redirectOrigins: [http://127.0.0.1:4000] # where the hosted page may send a person who has confirmed
  resendCooldown: 10s
