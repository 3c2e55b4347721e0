"""Systems: folders that translate, through CTranslate2."""
