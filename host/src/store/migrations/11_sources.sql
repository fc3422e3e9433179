-- The fingerprint of the key that signed its last install. It outlasts an uninstall, as the data does.
ALTER TABLE owners ADD COLUMN signer TEXT;

-- The whole path or the address that it was installed from.
ALTER TABLE plugins ADD COLUMN source TEXT;
