confirm:
  title: "Bestätigen Sie Ihre E-Mail-Adresse"
  text: "Bestätigen Sie mit der Schaltfläche, dass {address} Ihnen gehört."
  button: "Adresse bestätigen"
confirmed:
  title: "Ihre Adresse ist bestätigt"
  text: "Vielen Dank. {address} ist bestätigt, und Sie können diese Seite schließen."
  textWithButton: "Vielen Dank. {address} ist bestätigt."
  button: "Weiter"
expired:
  title: "Dieser Link ist abgelaufen"
  text: "Wir können einen neuen an {address} senden."
  button: "Neuen Link senden"
  cannotMail: "An diese Adresse können wir keinen neuen senden. Wenden Sie sich an unseren Support, oder registrieren Sie sich mit einer anderen Adresse."
revoked:
  title: "Dieser Link gilt nicht mehr"
ended:
  verified: "Ihre Adresse ist bereits bestätigt. Sie brauchen keinen neuen Link."
  cancelled: "Diese Registrierung wurde abgebrochen. Registrieren Sie sich erneut, oder wenden Sie sich an unseren Support."
  replaced: "Es wurde ein neuerer angefordert. Verwenden Sie die neuere E-Mail, oder fordern Sie dort einen Link an, wo Sie sich registriert haben."
resent:
  title: "Ein neuer Link ist unterwegs"
  text: "Er sollte innerhalb einer Minute in Ihrem Posteingang sein. Falls nicht, sehen Sie im Spam-Ordner nach."
delayed:
  title: "Ihr neuer Link verspätet sich"
  text: "Wir haben ihn erstellt, aber unser E-Mail-Versand stockt gerade. Falls er nicht ankommt, wenden Sie sich an unseren Support."
tooSoon:
  title: "Ein Link wurde erst vor Kurzem angefordert"
  text: "Wir können noch keinen weiteren erstellen. Sehen Sie im Posteingang und im Spam-Ordner nach, oder versuchen Sie es später erneut."

mail:
  labelled: "E-Mails zum Thema „{label}“"
  unlabelled: "E-Mails dieser Art"
labels: {}
unsubscribe:
  title: "E-Mails abbestellen?"
  text: "{address} erhält dann keine {mail} mehr. Andere E-Mails von uns sind davon nicht betroffen."
  button: "Abbestellen"
unsubscribed:
  title: "Sie haben diese E-Mails abbestellt"
  text: "{address} erhält keine {mail} mehr."
  button: "Rückgängig machen"
resubscribed:
  title: "Sie erhalten diese E-Mails wieder"
  text: "{address} erhält ab jetzt wieder {mail}."
stillBlocked:
  title: "Wir können Ihnen weiterhin nicht schreiben"
  text: "Wir haben Ihre Abbestellung zurückgenommen, aber {mail} an {address} sind aus einem anderen Grund gesperrt. Wenden Sie sich an unseren Support, um sie wieder zu erhalten."

invalid:
  title: "Dieser Link ist ungültig"
  verify: "Vielleicht ist er unvollständig. Kopieren Sie den ganzen Link aus der E-Mail, oder fordern Sie dort einen neuen an, wo Sie sich registriert haben."
  unsubscribe: "Vielleicht ist er unvollständig. Kopieren Sie den ganzen Link aus der E-Mail."
failed:
  title: "Bei uns ist ein Fehler aufgetreten"
  text: "Es ist nichts verloren. Öffnen Sie den Link in einer Minute noch einmal."
