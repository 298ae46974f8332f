import { expect, test } from "vitest";
import { otherAddressBlamed } from "./blame";

test.each([
  ["550 5.1.1 <no-reply@shop.example>: User unknown", "no-reply@shop.example"],
  ["smtp; 554 Invalid email address 'Help@shop.example'.", "help@shop.example"],
  ["<ann@example.com>: host mx said: 550 5.1.1 <no-reply@shop.example>... User unknown", "no-reply@shop.example"],
  ["550 5.1.1 <ann@shop.example> does not exist", "ann@shop.example"],
  ["550 5.1.1 User unknown", null],
  ["550 5.1.1 <ANN@example.com>: User unknown", null],
  ["550 5.1.1 <ann@mx1.example.com>: User unknown", null],
  ["550 5.1.1 from=<no-reply@shop.example> to=<ann+parcel@example.com> User unknown", null],
  ["550 No such user. Please contact it@example.com or postmaster@example.com", null],
  ["550 No such user. Original message: write to anyone@shop.example, or bo@shop.example", null],
])("of mail to ann+parcel@example.com, %s blames %s", (diagnostic, blamed) =>
  expect(otherAddressBlamed(diagnostic, "ann+parcel@example.com")).toBe(blamed),
);
