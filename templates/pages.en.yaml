# The words of the pages that recipients open. Copy this file to pages.<locale>.yaml to add a language.
# A text that your file leaves out stays as it is built in. Keep the quotes: a text may start with {.

confirm:
  title: "Confirm your email address"
  text: "Press the button to confirm that {address} is yours."
  button: "Confirm address"
confirmed:
  title: "Your address is verified"
  text: "Thank you. {address} is confirmed, and you can close this page."
  textWithButton: "Thank you. {address} is confirmed."
  button: "Continue"
expired:
  title: "This link has expired"
  text: "We can send a new one to {address}."
  button: "Send a new link"
  cannotMail: "We cannot send a new one to this address. Contact our support, or sign up with another address."
revoked:
  title: "This link no longer works"
# Why no new link is offered, under either of the last two titles.
ended:
  verified: "Your address is already confirmed, so you need no new one."
  cancelled: "This sign-up was cancelled. Sign up again, or contact our support."
  replaced: "A newer one was asked for. Use that email, or ask for a new one where you signed up."
resent:
  title: "A new link is on its way"
  text: "It should reach your inbox within a minute. If it does not, look in your spam folder."
delayed:
  title: "Your new link is delayed"
  text: "We have made it, but our email is held up at the moment. If it does not come, contact our support."
tooSoon:
  title: "A link was asked for not long ago"
  text: "We cannot make another just yet. Look in your inbox and your spam folder, or try again later."

# {mail} below is one of these two.
mail:
  labelled: "“{label}” emails"
  unlabelled: "emails of this kind"
# A stream's label in this language, such as shipment: "Delivery news".
labels: {}
unsubscribe:
  title: "Unsubscribe?"
  text: "{address} will get no more {mail}. Other emails from us are not affected."
  button: "Unsubscribe"
unsubscribed:
  title: "You are unsubscribed"
  text: "{address} will get no more {mail}."
  button: "Undo and subscribe again"
resubscribed:
  title: "You are subscribed again"
  text: "{address} will get {mail} from now on."
stillBlocked:
  title: "We still cannot email you"
  text: "We have taken back your request, but {mail} to {address} are stopped for another reason. Contact our support to get them again."

invalid:
  title: "This link is not valid"
  verify: "It may have been cut short. Copy the whole link from the email, or ask for a new one where you signed up."
  unsubscribe: "It may have been cut short. Copy the whole link from the email."
failed:
  title: "Something went wrong on our side"
  text: "Nothing is lost. Open the link again in a minute."
