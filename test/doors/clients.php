<?php
// Sends mail as PHP apps do. Usage: clients.php PORT KEY

use PHPMailer\PHPMailer\PHPMailer;
use Symfony\Component\Mailer\Header\MetadataHeader;
use Symfony\Component\Mailer\Header\TagHeader;
use Symfony\Component\Mailer\Transport;
use Symfony\Component\Mime\Email;

require 'libphp-phpmailer/autoload.php';
require 'Symfony/Component/Mailer/autoload.php';

[, $port, $key] = $argv;

$mail = new PHPMailer(true);
$mail->isSMTP();
[$mail->Host, $mail->Port, $mail->SMTPAuth, $mail->Username, $mail->Password] = ['127.0.0.1', $port, true, 'shipment', $key];
$mail->CharSet = 'UTF-8';
$mail->setFrom('shop@example.com', 'Bücher, Söhne');
$mail->addAddress('ann@example.com');
$mail->addReplyTo('cyd@example.com');
$mail->addReplyTo('help@example.com', 'Help, Desk');
$mail->addCustomHeader('References', '<a@example.com>, <b@example.com>');
$mail->Subject = 'Grüße';
$mail->isHTML();
$mail->Body = '<img src="cid:my logo"><img src="cid:my logo März">';
$mail->addStringEmbeddedImage('one', 'my logo', 'one.png');
$mail->addStringEmbeddedImage('two', 'my logo März', 'two.png');
$mail->send();

$email = (new Email())
    ->from('shop@example.com')
    ->sender('Zoë <agent@example.com>')
    ->to('bob@example.com')
    ->replyTo('cyd@example.com', 'help@example.com')
    ->subject('Hi')
    ->text('Hello');
$email->getHeaders()->add(new TagHeader('one'))->add(new TagHeader('two'))->add(new MetadataHeader('order_id', '7'));
Transport::fromDsn("smtp://shipment:$key@127.0.0.1:$port")->send($email);
