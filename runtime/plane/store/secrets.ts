import { Failure } from '../../../resources/failure.ts';
import { secretText } from '../../../resources/secret-text.ts';

/** Gives age's armored text, which the `age` program also reads. */
export async function encryptSecret(recipient: string, value: Uint8Array): Promise<string> {
  const age = await import('age-encryption');
  const encrypter = new age.Encrypter();
  encrypter.addRecipient(recipient);
  return age.armor.encode(await encrypter.encrypt(value));
}

/** Without a key it checks only that the text is whole, and gives undefined. */
export async function decryptSecret(secretKey: string | undefined, armored: string): Promise<string | undefined> {
  const age = await import('age-encryption');
  const again = 'Set it again with `mesh secret set`.';
  let bytes: Uint8Array;
  try {
    bytes = age.armor.decode(armored);
  } catch {
    throw new Failure('spec.age is not a value encrypted with age', again, 1);
  }
  if (!secretKey) return undefined;
  const decrypter = new age.Decrypter();
  decrypter.addIdentity(secretKey);
  const value = await decrypter.decrypt(bytes).catch(() => {
    throw new Failure("spec.age cannot be decrypted: it is for another mesh's key, or was changed by hand", again, 1);
  });
  return secretText(value);
}
