"""Sends mail as Python apps do. Usage: clients.py smtplib|crowd|django PORT KEY"""

import smtplib
import sys
from email.header import Header
from email.message import EmailMessage
from email.mime.image import MIMEImage
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import formataddr

client, port, key = sys.argv[1:]
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def with_smtplib():
    nested = EmailMessage()
    nested["From"] = "Bücher & Söhne <shop@example.com>"
    nested["To"] = '"Müller, Ann" <ann@example.com>'
    nested["Subject"] = "Ihre Rechnung über 12 € – bitte prüfen Sie die angehängte Übersicht"
    nested.set_content("Grüße\n.\nEnde")
    nested.add_alternative('<p>Grüße <img src="cid:logo@shop"></p>', subtype="html")
    nested.get_payload()[1].add_related(PNG, "image", "png", cid="<logo@shop>")
    nested.add_attachment(PNG, maintype="application", subtype="pdf", filename="Übersicht März.pdf")

    with smtplib.SMTP("127.0.0.1", int(port), local_hostname="client.test") as smtp:
        smtp.login("shipment", key)
        smtp.send_message(nested)
        for charset, text in [
            ("iso-8859-1", "Voilà, déjà reçu"),
            ("windows-1252", "“Prix” 5 €"),
            ("iso-8859-2", "Zażółć gęślą"),
            ("koi8-r", "Ваш заказ отправлен"),
            ("iso-2022-jp", "ご注文ありがとうございます"),
            ("gbk", "您的订单已发货"),
        ]:
            old = MIMEMultipart()
            old["From"] = "shop@example.com"
            old["To"] = formataddr((text, f"{charset}@example.com"), charset)
            old["Subject"] = Header(text, charset)
            old.attach(MIMEText(text, "plain", charset))
            smtp.send_message(old)


def with_a_crowd():
    everyone = [f"p{number:04}@example.com" for number in range(120)]
    mail = EmailMessage()
    mail["From"] = "shop@example.com"
    mail["To"] = everyone
    mail["References"] = f"<{'a' * 90}@example.com> <b@example.com>"
    mail.set_content("Hello")
    with smtplib.SMTP("127.0.0.1", int(port), local_hostname="client.test") as smtp:
        smtp.login("shipment", key)
        print(smtp.send_message(mail))
        try:
            smtp.send_message(mail, to_addrs=[everyone[0], "root"])
        except smtplib.SMTPDataError as error:
            print(error.smtp_code, error.smtp_error)


def with_django():
    from django.conf import settings
    from django.core.mail import DNS_NAME, EmailMultiAlternatives, send_mail

    settings.configure(
        EMAIL_HOST="127.0.0.1",
        EMAIL_PORT=int(port),
        EMAIL_HOST_USER="shipment",
        EMAIL_HOST_PASSWORD=key,
    )
    DNS_NAME._fqdn = "client.test"  # Or it would ask DNS.
    send_mail("On its way", "Your parcel has left.", "shop@example.com", ["plain@example.com"])
    mail = EmailMultiAlternatives(
        "Commande expédiée",
        "Voilà",
        "Café <shop@example.com>",
        ["Zoë <ann@example.com>"],
        cc=["bob@example.com"],
        bcc=["cyd@example.com"],
        reply_to=["help@example.com"],
        headers={"Idempotency-Key": "order-1042-shipped"},
    )
    mail.attach_alternative('<img src="cid:logo">', "text/html")
    logo = MIMEImage(PNG, "png")
    logo.add_header("Content-ID", "<logo>")
    mail.attach(logo)
    mail.attach("reçu.csv", "prix\n5 €\n", "text/csv")
    mail.send()
    mail.send()


{"smtplib": with_smtplib, "crowd": with_a_crowd, "django": with_django}[client]()
