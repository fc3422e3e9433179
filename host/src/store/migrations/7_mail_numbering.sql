-- The UIDVALIDITY that the inbox had when the host first opened it.
ALTER TABLE mail_account ADD COLUMN first_uid_validity INTEGER;
