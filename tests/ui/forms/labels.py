"""The fields of the real forms among the samples, in tree order, as (semanticId, type).

These are model-labelled: a language model read each dump and wrote down its fields. The same model
wrote the generator with these dumps at hand, so they are not a held-out set.
"""

ANDROID_FORMS = {  # in samples/uiautomator
    "native-shop-login.xml": [("nameET", "text"), ("passwordET", "text")],
    "rn-bengali-login.xml": [("input_ইমেইল_0", "text"), ("input_পাসওয়ার্ড_0", "text")],
    "native-shop-address-form.xml": [
        ("fullNameET", "text"),
        ("address1ET", "text"),
        ("address2ET", "text"),
        ("cityET", "text"),
        ("zipET", "text"),
        ("stateET", "text"),
        ("countryET", "text"),
    ],
    "native-shop-payment-form.xml": [
        ("nameET", "text"),
        ("cardNumberET", "text"),
        ("expirationDateET", "text"),
        ("securityCodeET", "text"),
        ("billingAddressCB", "checkbox"),
    ],
    "compose-form.xml": [("input_unlabeled_0", "text")],
    "native-tv-form.xml": [
        ("profileNameEditText", "text"),
        ("ipEditText", "text"),
        ("portEditText", "text"),
    ],
}
IOS_FORMS = {  # in samples/wda-source
    "rn-login.xml": [("input_username_0", "text"), ("input_password_0", "text")],
}
FORMS = ANDROID_FORMS | IOS_FORMS


def sample_path(name):
    """Relative to the reference material."""
    return f"samples/{'wda-source' if name in IOS_FORMS else 'uiautomator'}/{name}"
