# Sends mail as Rails does. Usage: clients.rb PORT KEY
require "mail"

port, key = ARGV
mail = Mail.new(from: "shop@example.com", to: "ann@example.com", subject: "Report", body: "Hello")
mail.attachments["Bericht März.xlsx"] = "sheet"
mail.attachments["prices.csv"] = "5 €"
mail.delivery_method :smtp, address: "127.0.0.1", port: port, user_name: "shipment", password: key, authentication: :plain
mail.deliver!
