# With no transport, events go to a file under target/. This file also keeps the demo's events away
# from any server named in your home folder. To send them to one, such as Marquez:
#
# transport:
#   type: http
#   url: http://localhost:5000
